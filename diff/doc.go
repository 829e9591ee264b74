// Package diff asks an API server what applying a change would do, and says so in a [Report].
//
// A [Pair] is one object before and after the change. [Engine.DryRun] finds the verdict on each pair, and [Describe]
// turns verdicts into changes: the action, the fields that differ, the server's reasons, and notes.
// [Engine.Compare] does both. [Implied] gives the change that two manifests suggest where no server can be asked.
// The engine cannot send a real write, and a [Change] holds no secret value.
//
// The names in the examples keep working, with the fields of Pair that they use. Every other export,
// here and in the packages below, may change.
package diff
