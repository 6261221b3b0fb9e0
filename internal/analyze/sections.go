package analyze

import (
	"io"
	"path"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/analyze/sections"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/model"
)

// section is the state of a file that holds several logs under headings.
type section struct {
	linesBefore int
	// understood says that one of the file's sections has been counted as read.
	understood bool
}

// readSections reads each section as the file that its heading names.
func (r *fileReader) readSections(file *walk.File, whole layout.Place, text io.Reader) {
	r.section = &section{}
	all := sections.NewReader(text)
	for all.Next() {
		part := *file
		part.Content, r.place, r.section.linesBefore = all, placeOfSection(file, whole, all.Heading), all.LinesBefore
		var head []byte
		head, part.Content = plaintext.Peek(part.Content, headSize)
		r.readText(&part, r.place, head)
	}
	understood := r.section.understood
	if r.section, r.place = nil, whole; !understood {
		r.skip(file, reasonUnknown)
	}
	if err := all.Err(); err != nil {
		r.doubt(file, describe(err))
	}
}

func placeOfSection(file *walk.File, whole layout.Place, heading sections.Heading) layout.Place {
	switch {
	case heading.Container.Pod != "":
		return layout.Place{
			Root: whole.Root, Shared: true, Container: heading.Container, Writer: crilog.Writer(heading.Container), IsLog: true,
		}
	case heading.Name == "":
		return whole
	}
	place := layout.Of(path.Join(path.Dir(file.Place), heading.Name))
	if heading.OfContainer && place.Writer == "" {
		place.Writer = model.Platform
	}
	place.IsLog, place.Parked, place.ManifestDirectory = true, false, ""
	return place
}
