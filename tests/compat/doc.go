// Package compat holds today's Go API, stack file keys and command to those of every release.
// Its tests start no sandbox.
package compat
