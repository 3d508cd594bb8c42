package main

import (
	"go/parser"
	"go/token"
	"testing"
)

func TestEachMutationStillFitsItsFile(t *testing.T) {
	for _, m := range mutants {
		for _, change := range m.mutations {
			path, mutated, err := change.apply()
			if err == nil {
				_, err = parser.ParseFile(token.NewFileSet(), path, mutated, parser.SkipObjectResolution)
			}
			if err != nil {
				t.Errorf("%s: %v", m.name, err)
			}
		}
	}
}
