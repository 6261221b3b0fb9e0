// Sbom writes a built binary's bill of materials, and the licences of all that is in it.
// `make dist` runs it, from the project's root.
package main

import (
	"bytes"
	"cmp"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/CycloneDX/cyclonedx-go"
)

const sbomFile, noticesFile = "sbom.cdx.json", "THIRD-PARTY-NOTICES.txt"

// licenceFile fits the names under which a module keeps what must be passed on with it.
var licenceFile = regexp.MustCompile(`(?i)^((UN)?LICEN[CS]E|COPYING|NOTICE|PATENTS)([._-][\w.-]+)?$`)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: sbom BINARY VERSION DIRECTORY")
		os.Exit(2)
	}
	if err := write(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "sbom:", err)
		os.Exit(1)
	}
}

func write(binary, version, dir string) error {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return err
	}
	var sbom bytes.Buffer
	if err := cyclonedx.NewBOMEncoder(&sbom, cyclonedx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(billOf(info, version), cyclonedx.SpecVersion1_5); err != nil {
		return err
	}
	notices, err := noticesOf(info)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, sbomFile), sbom.Bytes(), 0o644), os.WriteFile(filepath.Join(dir, noticesFile), notices, 0o644))
}

// billOf has no time and no serial number, so that a build can be repeated to the byte.
func billOf(info *debug.BuildInfo, version string) *cyclonedx.BOM {
	component := func(kind cyclonedx.ComponentType, module, version string) cyclonedx.Component {
		purl := "pkg:golang/" + module + "@" + url.QueryEscape(version)
		return cyclonedx.Component{BOMRef: purl, Type: kind, Name: module, Version: version, PackageURL: purl}
	}
	libraries := []cyclonedx.Component{component(cyclonedx.ComponentTypeLibrary, "stdlib", strings.TrimPrefix(info.GoVersion, "go"))}
	for _, module := range info.Deps {
		module = cmp.Or(module.Replace, module)
		libraries = append(libraries, component(cyclonedx.ComponentTypeLibrary, module.Path, module.Version))
	}
	bom := cyclonedx.NewBOM()
	bom.Metadata, bom.Components = &cyclonedx.Metadata{Component: new(component(cyclonedx.ComponentTypeApplication, info.Main.Path, version))}, &libraries
	return bom
}

// noticesOf fails for a module with no licence, which may not be shipped.
func noticesOf(info *debug.BuildInfo) ([]byte, error) {
	query := []string{"list", "-m", "-f", "{{.Dir}}"}
	names := []string{"Go " + info.GoVersion}
	for _, module := range info.Deps {
		query, names = append(query, module.Path), append(names, module.Path+" "+module.Version)
	}
	root, rootErr := exec.Command("go", "env", "GOROOT").Output()
	modules, listErr := exec.Command("go", query...).Output()
	if err := cmp.Or(rootErr, listErr); err != nil {
		return nil, fmt.Errorf("find the modules' sources: %w", err)
	}
	dirs := strings.Split(string(root)+string(modules), "\n")
	notices := bytes.NewBufferString("nodediag contains the following software, each under the terms that follow its name.\n")
	for i, name := range names {
		files, err := licencesIn(dirs[i], i > 0)
		if err != nil || len(files) == 0 {
			return nil, errors.Join(fmt.Errorf("%s has no licence in %q", name, dirs[i]), err)
		}
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(dirs[i], file))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(notices, "\n==== %s: %s\n\n%s\n", name, file, bytes.TrimSpace(text))
		}
	}
	return notices.Bytes(), nil
}

// licencesIn can look below the top too, where modules keep the terms of code that they have copied.
func licencesIn(dir string, below bool) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (!below || entry.Name() == "testdata"):
			return fs.SkipDir
		case !entry.IsDir() && licenceFile.MatchString(entry.Name()) && filepath.Ext(name) != ".go":
			files = append(files, name)
		}
		return nil
	})
	return files, err
}
