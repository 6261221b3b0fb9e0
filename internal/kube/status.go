package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"syscall"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const maxMessage = 400

// statusError is the server's word that a request failed.
type statusError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%d %s", e.Code, http.StatusText(e.Code))
	if e.Message == "" {
		return text
	}
	return text + ": " + safetext.Truncate(safetext.Line(e.Message), maxMessage)
}

// StatusCode returns the HTTP status with which the server refused a request,
// or 0 if err is anything else.
func StatusCode(err error) int {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.Code
	}
	return 0
}

// Describe words err for a report. What a server, a plugin or a file said is
// marked as quoted.
func Describe(err error) string {
	if status, ok := errors.AsType[*statusError](err); ok {
		return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", status.Code, http.StatusText(status.Code), quote(status.Message)), ": ")
	}
	own := ""
	if credentials, ok := errors.AsType[*CredentialsError](err); ok {
		own, err = credentials.source()+": ", credentials.Err
	}
	_, isPath := errors.AsType[*fs.PathError](err)
	_, isErrno := errors.AsType[syscall.Errno](err)
	if isPath || isErrno || errors.Is(err, errPluginHangs) || errors.Is(err, context.DeadlineExceeded) {
		return own + safetext.Line(err.Error())
	}
	return own + quote(err.Error())
}

func quote(text string) string { return safetext.Quote(safetext.Truncate(text, maxMessage)) }

func refusal(response *http.Response) error {
	const limit = 8 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, limit)) // The code says enough without it.
	var status statusError
	if json.Unmarshal(body, &status) != nil {
		status.Message = strings.TrimSpace(string(body))
	}
	status.Code = response.StatusCode
	return &status
}
