// Package agentlog sets up the agent's own log.
package agentlog

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/sirupsen/logrus"
)

// New returns a logger to standard error. Where that is the journal, it writes
// there directly, so that entries have a priority and fields to select by.
func New(level logrus.Level, asJSON bool) *logrus.Logger {
	logger := logrus.New()
	logger.SetLevel(level)
	toJournal, _ := journal.StderrIsJournalStream() // an error means that it is not
	toJournal = toJournal && journal.Enabled()
	if asJSON {
		logger.SetFormatter(&logrus.JSONFormatter{})
	} else {
		// Without colours, logrus quotes whatever a log or a file name put in a field.
		logger.SetFormatter(&logrus.TextFormatter{DisableColors: true, FullTimestamp: true, DisableTimestamp: toJournal})
	}
	if toJournal {
		logger.SetOutput(io.Discard)
		logger.AddHook(journalHook{})
	}
	return logger
}

type journalHook struct{}

func (journalHook) Levels() []logrus.Level { return logrus.AllLevels }

func (journalHook) Fire(entry *logrus.Entry) error {
	line, err := entry.Bytes()
	if err != nil {
		return err
	}
	fields := map[string]string{"SYSLOG_IDENTIFIER": "nodediag"}
	for key, value := range entry.Data {
		fields["NODEDIAG_"+strings.ToUpper(key)] = fmt.Sprint(value)
	}
	if journal.Send(string(bytes.TrimSpace(line)), priority(entry.Level), fields) != nil {
		_, err = os.Stderr.Write(line)
	}
	return err
}

func priority(level logrus.Level) journal.Priority {
	switch {
	case level <= logrus.ErrorLevel:
		return journal.PriErr
	case level == logrus.WarnLevel:
		return journal.PriWarning
	case level == logrus.InfoLevel:
		return journal.PriInfo
	}
	return journal.PriDebug
}
