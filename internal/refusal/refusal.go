// Package refusal is the form in which the adapters say no, or warn: what is
// wrong, who holds the thing, what to do next, and which argument it concerns.
package refusal

import (
	"errors"
	"slices"
)

// Step is one step of a Path: an attribute's name, or else a map's key.
type Step struct {
	Attribute string
	Key       string
}

// Path locates an argument in a resource's configuration.
type Path []Step

// At returns the path of a top-level argument.
func At(attribute string) Path { return Path{{Attribute: attribute}} }

// Attribute returns the path of an attribute of the object at p.
func (p Path) Attribute(name string) Path { return append(slices.Clone(p), Step{Attribute: name}) }

// Key returns the path of an element of the map at p.
func (p Path) Key(key string) Path { return append(slices.Clone(p), Step{Key: key}) }

// Error is a refusal.
type Error struct {
	Summary  string // a short title, with no full stop
	Detail   string // what is wrong and who holds it, in sentences that are true at plan and at apply
	Cure     string // what to do next
	Argument Path   // empty when no one argument is at fault

	// Live marks a refusal that rests on something the same run may yet change,
	// such as a Service's claim. It warns at plan and fails at apply.
	Live bool
	// Unless is the sentence that the warning at plan adds: "Unless this run deletes the Service first, the apply fails."
	Unless string

	// Expected marks a Live refusal that the same run commonly ends, before it gets to this resource.
	Expected bool
	// Obstacle is set if the refusal is about a thing that is in the way.
	Obstacle Obstacle

	Cause error // optional
}

// UnlessChanged stands in for an Unless where the provider cannot name what would resolve the refusal.
const UnlessChanged = "Unless this run changes that first, the apply fails."

// Obstacle is a thing that has the address, name or port which a resource asks for.
type Obstacle struct {
	// ID is the name under which a resource that holds the thing would give it up.
	ID string
	// Ours says that a resource of this provider made the thing, so the same run may remove it.
	Ours bool
}

func (e *Error) Error() string {
	text := e.Summary + ": " + e.Detail
	if e.Cure != "" {
		text += " " + e.Cure
	}
	return text
}

func (e *Error) Unwrap() error { return e.Cause }

// Warning is worth telling the user, and stops nothing.
type Warning struct {
	Summary  string
	Detail   string
	Cure     string
	Argument Path
}

// Split returns the errors that err joins, or err alone.
func Split(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, part := range joined.Unwrap() {
		all = append(all, Split(part)...)
	}
	return all
}

// Under places every refusal in err below parent. An error that is no refusal
// becomes one with the summary given.
func Under(parent Path, summary string, err error) error {
	var placed []error
	for _, part := range Split(err) {
		refused := Error{Summary: summary, Detail: part.Error(), Cause: part}
		if inner, ok := errors.AsType[*Error](part); ok {
			refused = *inner
		}
		refused.Argument = slices.Concat(parent, refused.Argument)
		placed = append(placed, &refused)
	}
	return errors.Join(placed...)
}

// Map returns err with each of its refusals edited. Edit gets a copy.
func Map(err error, edit func(*Error)) error {
	parts := Split(err)
	for i, part := range parts {
		if refused, ok := errors.AsType[*Error](part); ok {
			edited := *refused
			edit(&edited)
			parts[i] = &edited
		}
	}
	return errors.Join(parts...)
}

// Obstacles returns the IDs of what is in the way, if nothing else is wrong.
func Obstacles(err error) []string {
	var ids []string
	for _, part := range Split(err) {
		refused, ok := errors.AsType[*Error](part)
		if !ok || refused.Obstacle.ID == "" {
			return nil
		}
		ids = append(ids, refused.Obstacle.ID)
	}
	return ids
}
