// Package release checks a release as the registries and a new user would meet it. Its tests build the provider
// afresh, so they are behind the build tag "release"; make release-check runs them.
package release
