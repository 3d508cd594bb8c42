// Package release checks a release as the registries and a new user would meet it. The tests that build the
// provider afresh are behind the build tag "release"; make release-check runs them.
package release
