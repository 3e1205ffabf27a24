package site

import (
	"encoding/xml"
	"maps"
	"os"
	"slices"
)

// File is a *-site.xml file that is to be written.
type File struct {
	// Properties are written in the order of their names. A ${...} in a value
	// keeps its meaning: the format has no way to escape it.
	Properties map[string]string
	// Final keeps whatever is read later from changing Properties.
	Final bool
	// Includes are the paths of files to be read after Properties.
	Includes []string
}

// Write creates or replaces the file at path.
func (f File) Write(path string) error {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
		Final bool   `xml:"final,omitempty"`
	}
	type include struct {
		Href string `xml:"href,attr"`
	}
	var document struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
		Includes   []include  `xml:"http://www.w3.org/2001/XInclude include"`
	}
	for _, name := range slices.Sorted(maps.Keys(f.Properties)) {
		document.Properties = append(document.Properties, property{name, f.Properties[name], f.Final})
	}
	for _, href := range f.Includes {
		document.Includes = append(document.Includes, include{href})
	}
	body, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(body)+"\n"), 0o644)
}
