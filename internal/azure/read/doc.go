// Package read joins what Azure holds to what a cluster says, and returns it as views. It writes nothing.
package read
