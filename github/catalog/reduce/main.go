// Reduce writes the catalog's operations.jsonl and LICENSE into the current
// folder, from the given version of @octokit/openapi. It needs npm and tar.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/berth/berth/github/catalog"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reduce VERSION")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(version string) error {
	scratch, err := os.MkdirTemp("", "berth-catalog")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	const descriptionFile, licenseFile = "package/generated/api.github.com.json", "package/LICENSE"
	for _, step := range []*exec.Cmd{
		exec.Command("npm", "pack", "--ignore-scripts", "@octokit/openapi@"+version),
		exec.Command("tar", "-xzf", "octokit-openapi-"+version+".tgz", descriptionFile, licenseFile),
	} {
		step.Dir = scratch
		if out, err := step.CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w\n%s", step.Args, err, out)
		}
	}
	license, err := os.ReadFile(filepath.Join(scratch, licenseFile))
	if err != nil {
		return err
	}
	if err := os.WriteFile("LICENSE", license, 0o644); err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(scratch, descriptionFile))
	if err != nil {
		return err
	}
	var d description
	if err := json.Unmarshal(text, &d); err != nil {
		return err
	}
	return write(d.operations())
}

func write(operations []catalog.Operation) error {
	var lines bytes.Buffer
	for _, operation := range operations {
		if err := json.NewEncoder(&lines).Encode(operation); err != nil {
			return err
		}
	}
	fmt.Printf("%d operations in %d bytes\n", len(operations), lines.Len())
	return os.WriteFile("operations.jsonl", lines.Bytes(), 0o644)
}
