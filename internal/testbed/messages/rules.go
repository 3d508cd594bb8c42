package messages

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	longestTitle    = 10
	longestSentence = 26
)

// hardWords have a plain word that says the same, or promise what a plan cannot know.
var hardWords = regexp.MustCompile(`(?i)\b(anew|afresh|namesakes?|for ever|for good|mend(s|ed)?|jams?|twins?|nobody accounts|accounts? for|` +
	`lets? go of|let go|take[sn]? along|pass(es|ed)? over|see[s]? to it|see that|your word|believed|sake|lest|whereas|thereby|hence|` +
	`unproved|could not be shown|put(s)? (that|it) right|will fail|cures?|yet to come|is still to)\b`)

var (
	sentenceEnd = regexp.MustCompile(`[.:?]\s`)
	quoted      = regexp.MustCompile(`"[^"]*"`)
	wholeEnd    = regexp.MustCompile(`([.?>]|\n  .*)$`)
)

// HardWords returns the words in a text that the project does not use.
func HardWords(text string) []string {
	return hardWords.FindAllString(brackets.ReplaceAllString(text, "X"), -1)
}

// Faults says how a message breaks the rules on wording.
func (m Message) Faults() []string {
	var faults []string
	for _, form := range slices.Concat(m.texts()...) {
		for _, word := range HardWords(form) {
			faults = append(faults, fmt.Sprintf("%q is not a plain word", word))
		}
		faults = append(faults, longSentences(form)...)
		if strings.Contains(form, "; ") {
			faults = append(faults, fmt.Sprintf("%q joins two sentences with a semicolon", form))
		}
	}
	if m.Kind == Cause || m.Kind == Part {
		return faults
	}
	for _, form := range m.Title {
		if strings.HasSuffix(form, ".") || wordCount(form) > longestTitle {
			faults = append(faults, fmt.Sprintf("a title has no full stop, and at most %d words", longestTitle))
		}
	}
	for _, form := range slices.Concat(m.Detail, m.Unless, m.Cure) {
		if !wholeEnd.MatchString(strings.TrimRight(form, " \n")) {
			faults = append(faults, fmt.Sprintf("%q is not a whole sentence", form))
		}
	}
	needsCure := m.Kind == Refusal || m.Kind == EarlyWarning || m.Kind == Finding
	if needsCure && len(m.Cure) == 0 {
		faults = append(faults, "it has no next step")
	}
	if m.Kind == EarlyWarning && !slices.ContainsFunc(m.Unless, saysUnless) {
		faults = append(faults, `its Unless does not say "unless this run ..."`)
	}
	return faults
}

func saysUnless(form string) bool { return strings.Contains(strings.ToLower(form), "unless this run") }

func longSentences(form string) []string {
	var faults []string
	for line := range strings.Lines(form) {
		for _, sentence := range sentenceEnd.Split(line, -1) {
			if wordCount(sentence) > longestSentence {
				faults = append(faults, fmt.Sprintf("%q has more than %d words", sentence, longestSentence))
			}
		}
	}
	return faults
}

// wordCount counts a value, or something quoted, as one word.
func wordCount(text string) int {
	return len(strings.Fields(quoted.ReplaceAllString(brackets.ReplaceAllString(text, "X"), "X")))
}
