package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/nodediag/nodediag/internal/safetext"
)

// statusError is the server's word that a request failed.
type statusError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *statusError) Error() string {
	const limit = 400
	text := fmt.Sprintf("%d %s", e.Code, http.StatusText(e.Code))
	if e.Message == "" {
		return text
	}
	return text + ": " + safetext.Truncate(safetext.Line(e.Message), limit)
}

// StatusCode returns the HTTP status with which the server refused a request,
// or 0 if err is anything else.
func StatusCode(err error) int {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.Code
	}
	return 0
}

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
