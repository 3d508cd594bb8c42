package main

import (
	"strings"
	"testing"
)

// Each chapter checks what it claims, and ends with the journal's verdict.
func TestChapters(t *testing.T) {
	for _, chapter := range chapters {
		t.Run(chapter.name, func(t *testing.T) {
			t.Parallel()
			var told strings.Builder
			if err := run(t.Context(), &told, []string{chapter.name}); err != nil || !strings.Contains(told.String(), "The journal is clean") {
				t.Fatalf("%v, after:\n%s", err, &told)
			}
		})
	}
}

func TestAnUnknownChapterIsRefused(t *testing.T) {
	if _, err := choose([]string{"azure", "moon"}); err == nil || !strings.Contains(err.Error(), `no chapter "moon"`) {
		t.Errorf("got %v", err)
	}
}
