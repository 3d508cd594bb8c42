package main

import "os"

// link gives the script a name that is the same in every run. It replaces the link of an earlier sandbox, but
// no other kind of file. unlink leaves the link if a later sandbox has replaced it.
func link(script, name string) (unlink func(), err error) {
	if _, err := os.Readlink(name); err == nil {
		if err := os.Remove(name); err != nil {
			return nil, err
		}
	}
	if err := os.Symlink(script, name); err != nil {
		return nil, err
	}
	return func() {
		if target, _ := os.Readlink(name); target == script {
			_ = os.Remove(name)
		}
	}, nil
}
