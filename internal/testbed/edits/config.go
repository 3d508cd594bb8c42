package edits

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Config is a configuration. It is never modified: an edit returns a new one.
type Config struct {
	// root has a child for each subject, and that has one for each resource.
	root *node
	// serial counts the edits, and makes the unknown values unknown again.
	serial int
}

// node is one value of a configuration.
type node struct {
	*shape
	key      string // in its parent
	word     string // of a scalar
	children []*node

	unknown, null bool
	// createsFirst is a resource's create_before_destroy, and inherits that of a dependant.
	createsFirst, inherits bool
}

// New returns the configuration that has no resource yet.
func New(schemas map[string]*tfprotov6.Schema, words Words, subjects ...Subject) (Config, error) {
	root := &node{shape: &shape{kind: object}}
	for _, subject := range subjects {
		schema, found := schemas[subject.Type]
		if !found {
			return Config{}, fmt.Errorf("the provider has no %s", subject.Type)
		}
		resources, err := shapeOf(subject, schema, words)
		if err != nil {
			return Config{}, err
		}
		root.children = append(root.children, &node{shape: resources, key: subject.Type})
	}
	return Config{root: root}, nil
}

// Draw returns a configuration with new resources of each subject.
func (c Config) Draw(random *rand.Rand) Config {
	d := c.draft(random)
	for _, resources := range d.root.children {
		resources.children = nil
		d.fill(resources)
	}
	return d.Config
}

// Known returns the same configuration with every value known.
func (c Config) Known() Config { return c.draft(nil).Config }

// CreatesFirst reports whether create_before_destroy is set anywhere.
func (c Config) CreatesFirst() bool {
	for at := range c.sites() {
		if at.createsFirst || at.inherits {
			return true
		}
	}
	return false
}

// site is a node with its place.
type site struct {
	*node
	parent *node
	// resource is the address of the resource that the node is, or is in. It is empty for all the resources of a type.
	resource string
	depth    int
}

func (s site) isResource() bool { return s.depth == 1 }
func (s site) isValue() bool    { return s.depth > 1 && !s.block }

func (c Config) sites() iter.Seq[site] {
	return func(yield func(site) bool) {
		var pending []site
		for _, resources := range c.root.children {
			pending = append(pending, site{node: resources, parent: c.root})
		}
		for ; len(pending) > 0 && yield(pending[0]); pending = pending[1:] {
			at := pending[0]
			for _, child := range at.children {
				below := site{node: child, parent: at.node, resource: at.resource, depth: at.depth + 1}
				if below.isResource() {
					below.resource = at.key + "." + child.key
				}
				pending = append(pending, below)
			}
		}
	}
}

// clone makes every value known: the apply that made one unknown is over.
func (n *node) clone() *node {
	copied := *n
	copied.unknown, copied.children = false, make([]*node, len(n.children))
	for i, child := range n.children {
		copied.children[i] = child.clone()
	}
	return &copied
}

func (n *node) child(key string) *node {
	if i := slices.IndexFunc(n.children, func(child *node) bool { return child.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

// absent returns the attributes that an object lacks.
func (n *node) absent() []*shape {
	return slices.DeleteFunc(slices.Clone(n.parts), func(part *shape) bool { return n.child(part.name) != nil })
}

// freeKeys returns the keys that a map does not use.
func (n *node) freeKeys() []string {
	return slices.DeleteFunc(slices.Clone(n.words), func(key string) bool { return n.child(key) != nil })
}

func (n *node) isCollection() bool { return n.kind == keyed || n.kind == listed }

func (n *node) hasRoom() bool {
	if n.kind == object {
		return len(n.absent()) > 0
	}
	return len(n.children) < n.most && (n.kind == listed || len(n.freeKeys()) > 0)
}
