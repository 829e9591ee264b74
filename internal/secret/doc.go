// Package secret keeps secret values out of every output.
//
// Masking takes two passes. A [Set] first learns the secret values of all objects. Then a [Masker]
// for each object replaces them by tokens, so that its versions can still be compared, and [Label]
// or [LabelPair] turns the tokens into text.
//
// A value is secret for where it is, such as in a Secret (mask.go); for the name that it is under
// (names.go); for the text around it, such as a URL (text.go, settings.go, embedded.go);
// because it is secret elsewhere (set.go); or because Git holds it encrypted (decrypted.go, private.go).
//
// Messages go through a Scrub: the masker's, the set's, or [Scrub] where no object is at hand.
// [DropDumps] cuts whatever a message quotes at length, known to be secret or not.
package secret
