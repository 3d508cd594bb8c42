// Package private checks a private address for a frontend, or chooses a free one.
package private
