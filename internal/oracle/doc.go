// Package oracle holds tests that compare diffbot's verdicts with what Helm and Flux really do to a server.
// It is a package of its own so that nothing else links Helm's actions.
package oracle
