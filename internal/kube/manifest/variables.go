package manifest

import (
	"regexp"
	"strings"
)

var (
	// Variable matches an expression such as ${NAME} or ${NAME:=default}. Its one group is the name.
	Variable = regexp.MustCompile(`\$\{#?([_[:alpha:]][_[:alnum:]]*)(?:[^{}]|\{[^{}]*\})*\}`)
	// VariableName matches the names that Flux accepts for a variable.
	VariableName = regexp.MustCompile(`^[_[:alpha:]][_[:alnum:]]*$`)
)

// HasVariable reports whether a text may hold a variable that was left in it because its value is unknown.
func HasVariable(text string) bool { return strings.Contains(text, "${") }
