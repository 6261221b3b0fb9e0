package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/localfile"
)

// A capture is an earlier, smaller bundle. maxCaptureBytes bounds them all as they
// are stored, and maxUnpackedBytes one of them unpacked.
const maxCaptureBytes, maxUnpackedBytes = 6 << 20, 64 << 20

// addCaptures copies each capture's members to evidence/NAME/.
func (a *archive) addCaptures(list func() ([]string, error)) {
	if list == nil {
		return
	}
	room, deadline := int64(maxCaptureBytes), time.Now().Add(partLimit)
	paths, err := readBefore(deadline, &a.gates.state, list)
	if err != nil {
		a.omitUnread("the saved evidence", err)
	}
	for _, file := range paths {
		packed, err := readBefore(deadline, &a.gates.state, func() ([]byte, error) { return localfile.Read(file, maxCaptureBytes) })
		if err == nil && int64(len(packed)) > room {
			err = fmt.Errorf("the saved evidence is over the limit of %d MiB; this file is a bundle itself", maxCaptureBytes>>20)
		}
		// It is read through first, since half a member would spoil the archive.
		if err == nil {
			err = eachMember(packed, func(*tar.Header, io.Reader) {})
		}
		if err != nil {
			a.omitUnread(file, err)
			continue
		}
		room -= int64(len(packed))
		dir := path.Join("evidence", strings.TrimSuffix(path.Base(file), ".tar.gz"))
		_ = eachMember(packed, func(header *tar.Header, content io.Reader) { // It has just been read whole.
			a.addSized(dir+path.Clean("/"+strings.TrimPrefix(header.Name, Directory)), header.Size, func(w io.Writer) error {
				_, err := io.Copy(w, content)
				return err
			})
		})
	}
}

func eachMember(packed []byte, do func(*tar.Header, io.Reader)) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	limited := io.LimitReader(unzipped, maxUnpackedBytes)
	for members := tar.NewReader(limited); err == nil; {
		var header *tar.Header
		if header, err = members.Next(); err == nil {
			do(header, members)
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, limited) // The checksum comes last.
	}
	if err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

// addFirewall lists the rules that drop packets.
func (a *archive) addFirewall(read func() (string, error)) {
	if read == nil {
		return
	}
	rules, err := readBefore(time.Now().Add(readLimit), &a.gates.firewall, read)
	if err != nil {
		a.omit("the firewall's rules", err.Error())
	}
	if rules != "" {
		a.add("firewall.txt", a.filter.Sentence(rules))
	}
}
