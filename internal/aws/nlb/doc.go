// Package nlb creates, adopts, changes and deletes Network Load Balancers.
package nlb
