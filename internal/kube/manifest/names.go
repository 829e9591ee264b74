package manifest

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// hashSuffix is what kustomize adds to a generated name: ten characters from an alphabet without vowels.
var hashSuffix = regexp.MustCompile(`-[24-9bcdfghkmt]{10}$`)

// Stem returns a name without the hash that kustomize adds to that of a generated object.
func Stem(name string) string { return hashSuffix.ReplaceAllString(name, "") }

// NearMiss reports whether one name was most likely meant to be the other: they differ by a typo, in
// case, or by a generated suffix. Equal names are no near miss. Nor are siblings, such as db-1 and
// db-2, or web-eu and web-us.
func NearMiss(a, b string) bool {
	switch {
	case a == b:
		return false
	case strings.EqualFold(a, b) || Stem(a) == b || a == Stem(b):
		return true
	}
	a = strings.ToLower(Stem(a))
	b = strings.ToLower(Stem(b))
	allowed := typosAllowed(max(len(a), len(b)))
	if len(a) > len(b)+allowed || len(b) > len(a)+allowed || siblings(a, b) {
		return false
	}
	return levenshtein.ComputeDistance(a, b) <= allowed || allowed > 0 && swapped(a, b)
}

func typosAllowed(length int) int {
	switch {
	case length < 4:
		return 0
	case length < 12:
		return 1
	}
	return 2
}

// environments are words that tell copies of one thing apart.
var environments = []string{
	"dev", "int", "prd", "pre", "prod", "nonprod", "preprod", "qa", "sbx", "sit", "stage", "stg", "test", "tst", "uat",
	"east", "west", "north", "south", "old", "new", "internal", "external", "public", "private",
}

// siblings reports whether two names differ only in digits, or in words that label a copy.
func siblings(a, b string) bool {
	first := words(a)
	second := words(b)
	if strings.Join(first, "") == strings.Join(second, "") {
		// With the same digits too, they differ in a separator, which is a typo.
		return a == b || digits(a) != digits(b)
	}
	return slices.Equal(slices.DeleteFunc(first, isLabel), slices.DeleteFunc(second, isLabel))
}

func isLabel(word string) bool { return len(word) <= 2 || slices.Contains(environments, word) }

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
}

func digits(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}

// swapped reports whether two different names are equal once two neighbouring letters change places.
func swapped(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	i := 0
	for i < len(a)-1 && a[i] == b[i] {
		i++
	}
	return i < len(a)-1 && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
}
