// Package messages reads every diagnostic out of the provider's source, and renders it as a user would see it.
// So all of them can be read in one file, and checked for plain words. A value of a well-known type is shown
// as an example, and any other value as its name in angle brackets.
package messages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Kind is how a message reaches the user.
type Kind string

// The kinds.
const (
	// Refusal is an error that says what to do next.
	Refusal Kind = "Error"
	// EarlyWarning is a refusal that the same run may resolve.
	EarlyWarning Kind = "Warning at plan, error at apply"
	Warning      Kind = "Warning"
	Finding      Kind = "Finding"
	// Invalid is an error about the configuration itself, whose detail says what is allowed.
	Invalid Kind = "Error in the configuration"
	// Addition is text that is put into another message.
	Addition Kind = "Added to another message"
	// Failure is the title above an error that has none of its own.
	Failure Kind = "Title of a failure"
	// Cause is a Go error. It stands below a failure's title, or where a message shows <cause>.
	Cause Kind = "Cause"
	// Part is what may stand in the angle brackets of that name.
	Part Kind = "Part"
)

// Text is each of the forms that a piece of a message can take.
type Text []string

// Message is one diagnostic.
type Message struct {
	Kind Kind
	// File is where it is written, below internal/.
	File                        string
	Title, Detail, Unless, Cure Text
}

func (m Message) texts() []Text { return []Text{m.Title, m.Detail, m.Unless, m.Cure} }

func (m Message) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", m.Kind, strings.Join(m.Title, " | "))
	for _, text := range []Text{m.Detail, m.Unless, m.Cure} {
		for i, form := range text {
			if i > 0 {
				form = "(or) " + form
			}
			for line := range strings.Lines(form) {
				if line = strings.TrimRight(line, " \n"); line != "" {
					fmt.Fprintf(&out, "    %s\n", line)
				}
			}
		}
	}
	return strings.Replace(out.String(), ": \n", ":\n", 1)
}

// Render returns the messages as one text, file by file.
func Render(all []Message) string {
	var out strings.Builder
	out.WriteString("Every diagnostic of the provider. Run make messages to write this file again.\n")
	file := ""
	for _, m := range slices.SortedStableFunc(slices.Values(all), func(a, b Message) int { return cmp.Compare(a.File, b.File) }) {
		if m.File != file {
			file = m.File
			fmt.Fprintf(&out, "\n======== %s\n", file)
		}
		fmt.Fprintf(&out, "\n%s", m)
	}
	return out.String()
}
