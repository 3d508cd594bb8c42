package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// State is the local state by resource address, with the outputs under "output".
type State map[string]Attributes

// Attributes is an object flattened as in terraform-plugin-testing's checks: "ownership.0.kind", with
// "ownership.#" for a list's length and "tags.%" for a map's. Null values are left out.
type Attributes map[string]string

// Under returns what is below one attribute, such as the entries of a map.
func (a Attributes) Under(name string) Attributes {
	entries := Attributes{}
	for key, value := range a {
		if entry, ok := strings.CutPrefix(key, name+"."); ok && entry != "%" && entry != "#" {
			entries[entry] = value
		}
	}
	return entries
}

// Items returns the objects in a list.
func (a Attributes) Items(name string) []Attributes {
	length, _ := strconv.Atoi(a[name+".#"])
	items := make([]Attributes, length)
	for i := range items {
		items[i] = a.Under(fmt.Sprint(name, ".", i))
	}
	return items
}

// Strings returns the values in a list or set.
func (a Attributes) Strings(name string) []string {
	length, _ := strconv.Atoi(a[name+".#"])
	values := make([]string, length)
	for i := range values {
		values[i] = a[fmt.Sprint(name, ".", i)]
	}
	return values
}

func (a Attributes) add(key string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		a[key+".%"] = strconv.Itoa(len(value))
		for name, element := range value {
			a.add(key+"."+name, element)
		}
	case []any:
		a[key+".#"] = strconv.Itoa(len(value))
		for i, element := range value {
			a.add(fmt.Sprint(key, ".", i), element)
		}
	default:
		a[key] = fmt.Sprint(value)
	}
}

type stateFile struct {
	Outputs map[string]struct {
		Value any `json:"value"`
	} `json:"outputs"`
	Resources []struct {
		Module    string `json:"module"`
		Mode      string `json:"mode"`
		Type      string `json:"type"`
		Name      string `json:"name"`
		Instances []struct {
			Key        json.RawMessage `json:"index_key"`
			Deposed    string          `json:"deposed"`
			Attributes map[string]any  `json:"attributes"`
		} `json:"instances"`
	} `json:"resources"`
}

// State reads the state file, which is much cheaper than asking the CLI.
func (f *Folder) State() (State, error) {
	content, err := os.ReadFile(filepath.Join(f.Dir, "terraform.tfstate"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return State{}, nil
	}
	if err != nil {
		return nil, err
	}
	var file stateFile
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if err := decoder.Decode(&file); err != nil {
		return nil, fmt.Errorf("reading the state: %w", err)
	}

	state := State{}
	add := func(address, name string, value any) {
		if state[address] == nil {
			state[address] = Attributes{}
		}
		state[address].add(name, value)
	}
	for name, output := range file.Outputs {
		add("output", name, output.Value)
	}
	for _, resource := range file.Resources {
		base := resource.Type + "." + resource.Name
		if resource.Mode == "data" {
			base = "data." + base
		}
		for _, instance := range resource.Instances {
			address := strings.TrimPrefix(resource.Module+"."+base, ".")
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			if instance.Deposed != "" {
				address += " (deposed)"
			}
			for name, value := range instance.Attributes {
				add(address, name, value)
			}
		}
	}
	return state, nil
}
