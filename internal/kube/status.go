package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	maxMessage = 400
	// maxRetryAfter is above the 32 s that an API server asks for at most.
	maxRetryAfter = time.Minute
)

// statusError is the server's word that a request failed.
type statusError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	// retryAfter is how long the server asked to be left alone.
	retryAfter time.Duration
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
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32); err == nil {
		status.retryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	return &status
}
