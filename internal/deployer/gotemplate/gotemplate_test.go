package gotemplate

import (
	"errors"
	"testing"
	"text/template"
)

func TestNoFunctionReadsTheEnvironmentOrDNS(t *testing.T) {
	for _, functions := range []template.FuncMap{Functions(), HermeticFunctions()} {
		for name, want := range map[string]bool{"env": false, "expandenv": false, "getHostByName": false, "upper": true} {
			if got := functions[name] != nil; got != want {
				t.Errorf("%s is defined: %v, want %v", name, got, want)
			}
		}
	}
	if Functions()["now"] == nil || HermeticFunctions()["now"] != nil {
		t.Error("only the hermetic set should lack now")
	}
}

func TestTheLimitCountsTextThatWasTaken(t *testing.T) {
	var out Output
	half := make([]byte, maxOutput/2)
	for range 2 {
		if _, err := out.Write(half); err != nil || len(out.Take()) != len(half) {
			t.Fatalf("half of the limit did not come back: %v", err)
		}
	}
	if _, err := out.Write([]byte("a")); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v, want %v", err, ErrTooLong)
	}
}
