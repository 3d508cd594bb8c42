// Package contract states what the stand-ins assume of the clouds, as requests through the real SDKs and the
// answers expected. It runs on the stand-ins, unless a flag names a real account: see make contract-azure and
// make contract-aws. Nobody has run it on one yet.
//
// On a real account it touches only what it made, under names that start with "contract-", and removes that again.
package contract
