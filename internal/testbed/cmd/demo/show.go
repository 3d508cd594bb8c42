package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/cli"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/journal"
	"github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed/stage"
)

const (
	indent    = "   "
	lineWidth = 110
)

// show is a chapter being told. As in a test, the first failure ends it, so a chapter reads as a plain script.
type show struct {
	ctx    context.Context
	out    io.Writer
	bed    *stage.Stage
	folder *cli.Folder
	steps  int
	err    error
}

func perform(ctx context.Context, out io.Writer, chapter chapter) error {
	fmt.Fprintf(out, "\n%s\n%s\n", chapter.title, strings.Repeat("=", len(chapter.title)))
	fmt.Fprintf(out, "Starting a real API server and the real %s. Any cloud API is a stand-in on loopback.\n", chapter.controller.Title())
	bed, err := stage.Start(ctx, chapter.controller)
	if err != nil {
		return err
	}
	defer bed.Close()
	folder, err := cli.NewFolder(ctx, filepath.Join(bed.Dir, "workspace"))
	if err != nil {
		return err
	}
	folder.Env = append(folder.Env, bed.Environment()...)

	s := &show{ctx: ctx, out: out, bed: bed, folder: folder}
	var telling sync.WaitGroup
	telling.Go(func() {
		chapter.tell(s)
		s.verdict()
	})
	telling.Wait()
	return s.err
}

func (s *show) verdict() {
	s.must(s.bed.BrokenPromises())
	writes := len(s.bed.Journal.Requests().By(journal.Provider).Writes()) + len(s.bed.Cluster.Proxy.Requests().Writes())
	fmt.Fprintf(s.out, "\nThe journal is clean: no write by the provider (%d in all) came outside an apply or took what was another's.\n", writes)
}

func (s *show) must(err error) {
	if err != nil {
		s.err = err
		runtime.Goexit()
	}
}

// expect ends the chapter if what it is about to claim is not so.
func (s *show) expect(holds bool, claim string) {
	if !holds {
		s.must(fmt.Errorf("it is not so that %s", claim))
	}
}

func (s *show) step(text string) {
	s.steps++
	fmt.Fprintf(s.out, "\n%d. %s\n", s.steps, text)
}

func (s *show) say(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(s.out, strings.TrimRight(indent+line, " \n"))
	}
}

// table prints rows below a header whose columns are separated by tabs.
func (s *show) table(header string, rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "  "+header)
	for _, row := range rows {
		fmt.Fprintln(columns, "  "+strings.Join(row, "\t"))
	}
	s.must(columns.Flush())
	s.say("%s", text.String())
}

// wrap breaks text into lines that start with prefix. An indented line is code, and stays as it is.
func wrap(prefix, text string) string {
	var wrapped strings.Builder
	for paragraph := range strings.Lines(text) {
		if strings.HasPrefix(paragraph, "  ") && !strings.HasPrefix(paragraph, "  - ") {
			wrapped.WriteString(prefix + paragraph)
			continue
		}
		line := prefix
		for word := range strings.FieldsSeq(paragraph) {
			if line != prefix && len(line)+len(word) > lineWidth {
				wrapped.WriteString(line + "\n")
				line = prefix
			}
			line += word + " "
		}
		if line != prefix {
			wrapped.WriteString(line + "\n")
		}
	}
	return wrapped.String()
}
