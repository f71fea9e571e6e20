package lang

import "maps"

// Toolchain is what a language's programs need from the sandbox.
type Toolchain struct {
	// Env is set for every command, unless the policy sets the same variable.
	Env map[string]string
	// Appended is added to the end of each variable, after any value of the policy's.
	Appended map[string]string
	// Inherited names the variables that every command gets from wavegate's own environment.
	Inherited []string
	// Caches names the variables that commands get only where there is no sandbox.
	Caches []string
	// Certificates names the variables that point at a company's own certificates.
	Certificates []string
	// Mirrors names the variables that say where packages come from. Only setup gets them, and
	// none that holds a login.
	Mirrors []string
	// Installations are the folders that the programs on PATH look for.
	Installations []Installation
}

// Installation is a folder that a variable names, or else that lies under the home folder.
type Installation struct{ Variable, UnderHome string }

// Toolchains joins those of all languages, since any command may start any program.
func Toolchains() Toolchain {
	all := Toolchain{Env: map[string]string{}, Appended: map[string]string{}}
	for _, l := range languages {
		t := l.toolchain
		maps.Copy(all.Env, t.Env)
		maps.Copy(all.Appended, t.Appended)
		all.Inherited, all.Caches = append(all.Inherited, t.Inherited...), append(all.Caches, t.Caches...)
		all.Certificates, all.Mirrors = append(all.Certificates, t.Certificates...), append(all.Mirrors, t.Mirrors...)
		all.Installations = append(all.Installations, t.Installations...)
	}
	return all
}
