// Reduce writes the catalog's operations.zip and LICENSE into the current
// folder, from the given version of @octokit/openapi. It needs npm and tar.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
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

func write(operations []catalog.Operation) (err error) {
	var packed bytes.Buffer
	archive, group := zip.NewWriter(&packed), ""
	var file io.Writer
	for _, operation := range operations {
		if next := catalog.Group(operation.ID); next != group {
			group = next
			if file, err = archive.Create(group); err != nil {
				return err
			}
		}
		if err := json.NewEncoder(file).Encode(operation); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	fmt.Printf("%d operations in %d bytes\n", len(operations), packed.Len())
	return os.WriteFile("operations.zip", packed.Bytes(), 0o644)
}
