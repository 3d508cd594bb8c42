package cli

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Result is what a command reported.
type Result struct {
	// Err is nil if the command succeeded. It includes the error diagnostics.
	Err         error
	Diagnostics Diagnostics
	// Actions maps a resource's address to what is planned for it: create, update, delete, replace, import,
	// move or remove. Data sources and resources with nothing to do are left out.
	Actions map[string]string
	// Summary is the CLI's last "Plan: ..." or "Apply complete! ..." line.
	Summary string
	// Stdout has one JSON message a line.
	Stdout, Stderr string
}

type message struct {
	Type       string `json:"type"`
	Text       string `json:"@message"`
	Diagnostic struct {
		tfjson.Diagnostic

		Address string `json:"address"`
	} `json:"diagnostic"`
	Change struct {
		Action   string `json:"action"`
		Resource struct {
			Address string `json:"addr"`
		} `json:"resource"`
	} `json:"change"`
}

var argumentLine = regexp.MustCompile(`^\s*(\w+)\s*=`)

func parse(stdout string) Result {
	result := Result{Stdout: stdout, Actions: map[string]string{}}
	for line := range strings.Lines(stdout) {
		var m message
		if json.Unmarshal([]byte(line), &m) != nil {
			continue
		}
		switch m.Type {
		case "change_summary":
			result.Summary = m.Text
		case "planned_change":
			if m.Change.Action != "read" {
				result.Actions[m.Change.Resource.Address] = m.Change.Action
			}
		case "diagnostic":
			if d := m.diagnostic(); d.Summary != "Provider development overrides are in effect" {
				result.Diagnostics = append(result.Diagnostics, d)
			}
		}
	}
	return result
}

func (m message) diagnostic() Diagnostic {
	d := Diagnostic{
		IsError: m.Diagnostic.Severity == tfjson.DiagnosticSeverityError,
		Summary: m.Diagnostic.Summary, Detail: m.Diagnostic.Detail, Resource: m.Diagnostic.Address,
	}
	if m.Diagnostic.Snippet != nil {
		if match := argumentLine.FindStringSubmatch(m.Diagnostic.Snippet.Code); match != nil {
			d.Attribute = match[1]
		}
	}
	return d
}

// Diagnostic is an error or a warning.
type Diagnostic struct {
	IsError         bool
	Summary, Detail string
	// Resource is a resource's address where the CLI reports, and its type where the provider does.
	Resource string
	// Attribute is the argument on the line that the CLI points to, or the provider's own path, such as
	// rules["ssh"].frontend_port.
	Attribute string
}

// Severity returns "Error" or "Warning".
func (d Diagnostic) Severity() string {
	if d.IsError {
		return "Error"
	}
	return "Warning"
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s: %s [%s]\n  %s", d.Severity(), d.Summary, strings.TrimSpace(d.Resource+" "+d.Attribute), d.Detail)
}

// Diagnostics is a list of errors and warnings.
type Diagnostics []Diagnostic

// Errors returns the errors, each once.
func (ds Diagnostics) Errors() Diagnostics {
	return ds.Where(func(d Diagnostic) bool { return d.IsError })
}

// Warnings returns the warnings, each once.
func (ds Diagnostics) Warnings() Diagnostics {
	return ds.Where(func(d Diagnostic) bool { return !d.IsError })
}

// Where returns those that match, each once: every command and phase repeats what the one before said.
func (ds Diagnostics) Where(match func(Diagnostic) bool) Diagnostics {
	var kept Diagnostics
	for _, d := range ds {
		if match(d) && !slices.Contains(kept, d) {
			kept = append(kept, d)
		}
	}
	return kept
}

func (ds Diagnostics) String() string {
	var text strings.Builder
	for _, d := range ds {
		fmt.Fprintln(&text, d)
	}
	return text.String()
}
