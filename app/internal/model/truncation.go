package model

import (
	"fmt"

	"wavegate/internal/lazy"
	"wavegate/review"
)

// smallestWindow is below any model's context. A lower count of a long prompt leaves out what the server
// had cached, or is no count at all.
const smallestWindow = 256

// piece matches what tokenizers split a text into before they look for tokens: a word with the sign before
// it, up to three digits, or a run of signs. No token spans two of them.
var piece = lazy.Regexp(`[^\r\n\pL\pN]?\pL+|\pN{1,3}|[^\s\pL\pN]+`)

// checkPromptRead returns an error if a server counted fewer tokens than the prompt can have. Ollama drops
// what doesn't fit its context window without a word, and counts the rest.
func checkPromptRead(conversation []review.Message, counted int) error {
	var pieces, bytes int
	for _, message := range conversation {
		pieces, bytes = pieces+len(piece.FindAllStringIndex(message.Text, -1)), bytes+len(message.Text)
	}
	// Both bounds leave room for a server that only estimates.
	if fewest := min(pieces*9/10, bytes/5); counted >= smallestWindow && counted < fewest {
		return fmt.Errorf("the server read only %d tokens of a prompt that has at least %d; "+
			"give the model a larger context window, in Ollama with OLLAMA_CONTEXT_LENGTH", counted, fewest)
	}
	return nil
}
