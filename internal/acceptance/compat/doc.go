// Package compat holds the provider to what earlier versions left behind: their schema, their states with the
// clouds and cluster that go with them, and the permissions that users were told to grant. make compat adds to
// the record.
package compat
