package safetext

import "strings"

// These two noncharacters, which Unicode reserves for a program's internal use,
// enclose quoted text. They let a sentence be built with Sprintf and be split later.
const quoteStart, quoteEnd = "\uFDD0", "\uFDD1"

// Withheld stands in for quoted text.
const Withheld = "[withheld]"

var quoteMarks = strings.NewReplacer(quoteStart, "", quoteEnd, "")

// Quote marks text from the node, such as an error message from a log, for use
// in one of our own sentences. Only root may read that part of the sentence.
// Names of paths, flags, pods and addresses need no mark.
func Quote(text string) string {
	if text == "" {
		return ""
	}
	return quoteStart + Line(text) + quoteEnd
}

// Full returns the sentence with all that it quotes.
func Full(sentence string) string {
	if !strings.Contains(sentence, quoteStart) && !strings.Contains(sentence, quoteEnd) {
		return sentence
	}
	return quoteMarks.Replace(sentence)
}

// Public returns the sentence without what it quotes. A quote whose end has been
// cut off runs to the end of the sentence.
func Public(sentence string) string {
	var out strings.Builder
	for {
		own, rest, quotes := strings.Cut(sentence, quoteStart)
		if !quotes {
			return out.String() + Full(own)
		}
		out.WriteString(Full(own) + Withheld)
		_, sentence, _ = strings.Cut(rest, quoteEnd)
	}
}
