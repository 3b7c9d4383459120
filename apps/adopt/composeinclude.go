package adopt

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

type includingFile struct {
	Include []either[struct {
		Path             either[[]string]
		EnvFile          either[[]string] `json:"env_file"`
		ProjectDirectory string           `json:"project_directory"`
	}]
}

// withholdIncludedValues takes back what Compose, whatever its flags, fills in
// for a bare name from the env files that come with an included file.
func (d *draft) withholdIncludedValues(files []string, project composeProject) {
	var sourceText, envText string
	files = slices.Clone(files)
	for i := 0; i < len(files); i++ {
		text := d.peek(files[i])
		included, envFiles := d.includes(filepath.Dir(files[i]), text)
		sourceText += text
		files = append(files, slices.DeleteFunc(included, func(file string) bool { return slices.Contains(files, file) })...)
		for _, file := range envFiles {
			envText += d.peek(file)
		}
	}
	withhold := func(list assignments) {
		for i, assignment := range list {
			if name, value, _ := strings.Cut(assignment, "="); strings.Contains(envText, name) && !strings.Contains(sourceText, value) {
				list[i] = name
			}
		}
	}
	for _, s := range project.Services {
		if withhold(s.Environment); s.Build != nil {
			withhold(s.Build.long.Args)
		}
	}
}

// includes lists the files that a Compose file in dir includes, and their env files.
func (d *draft) includes(dir, text string) (files, envFiles []string) {
	if !regexp.MustCompile(`(?m)(^|[{,])\s*["']?include["']?\s*:`).MatchString(text) {
		return nil, nil
	}
	var including includingFile
	data, err := yaml.YAMLToJSON([]byte(text))
	if cmp.Or(err, json.Unmarshal(data, &including)) != nil {
		d.unreadable("the includes of the Compose file in "+dir, errors.New("they are not plain YAML"))
	}
	paths := func(given either[[]string]) (paths []string) {
		for _, path := range append(given.long, given.short) {
			if path != "" {
				path, _ = d.local(dir, path) // One outside the project has secrets too.
				paths = append(paths, path)
			}
		}
		return paths
	}
	for _, include := range including.Include {
		include.long.Path.short += include.short
		for _, file := range paths(include.long.Path) {
			files, envFiles = append(files, file), append(envFiles, filepath.Join(filepath.Dir(file), ".env"))
		}
		include.long.EnvFile.long = append(include.long.EnvFile.long, filepath.Join(include.long.ProjectDirectory, ".env"))
		envFiles = append(envFiles, paths(include.long.EnvFile)...)
	}
	return files, envFiles
}
