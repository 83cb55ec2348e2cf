package access

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// LeastSecretLength is the fewest characters in a token, or in a secret that signs sessions.
const LeastSecretLength = 24

type token struct {
	Caller
	secret string
	digest [sha256.Size]byte
}

// sessionKey ends the token's sessions with the token.
func (t token) sessionKey() []byte { return deriveKey(t.secret, t.Name, string(t.Role)) }

// Tokens are those of a list and of a file, which is read again as it changes. Nil has none.
type Tokens struct {
	listed []token
	file   string
	log    *slog.Logger

	mu        sync.Mutex
	all       []token
	readAt    time.Time
	complaint string
}

// LoadTokens reads entries of the form name:role:secret. Its errors quote nothing of them.
func LoadTokens(list, file string, log *slog.Logger) (*Tokens, error) {
	listed, err := parseTokens(nil, list)
	if err != nil {
		return nil, fmt.Errorf("TIEOUT_ACCESS_TOKENS: %w", err)
	}
	t := &Tokens{listed: listed, file: file, log: log}
	t.all, err = t.read()
	return t, err
}

// read returns the good entries, even with an error.
func (t *Tokens) read() ([]token, error) {
	if t.file == "" {
		return t.listed, nil
	}
	content, err := os.ReadFile(t.file)
	if failure, failed := errors.AsType[*os.PathError](err); failed {
		// The path is left out, in case it is a token.
		return t.listed, fmt.Errorf("TIEOUT_ACCESS_TOKENS_FILE cannot be read: %w", failure.Err)
	}
	all, err := parseTokens(slices.Clone(t.listed), string(content))
	if err != nil {
		err = fmt.Errorf("TIEOUT_ACCESS_TOKENS_FILE: %w", err)
	}
	return all, err
}

var (
	tokenName   = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._@+'-]{0,99}$`)
	tokenSecret = regexp.MustCompile(`^[\w.~+/=-]+$`)
)

func parseTokens(tokens []token, text string) (_ []token, first error) {
	for number, entry := range entries(text) {
		t, err := parseToken(entry)
		if err == nil && slices.ContainsFunc(tokens, func(other token) bool { return other.digest == t.digest }) {
			err = errors.New("has the same secret as another")
		}
		if err != nil {
			first = cmp.Or(first, fmt.Errorf("entry %d %w", number+1, err))
			continue
		}
		tokens = append(tokens, t)
	}
	return tokens, first
}

func entries(text string) (all []string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(" "+line, " #")
		for entry := range strings.SplitSeq(line, ",") {
			if entry = strings.TrimSpace(entry); entry != "" {
				all = append(all, entry)
			}
		}
	}
	return all
}

func parseToken(entry string) (token, error) {
	parts := strings.Split(entry, ":")
	if len(parts) != 3 {
		return token{}, errors.New("is not of the form name:role:secret")
	}
	name, role, secret := strings.TrimSpace(parts[0]), Role(strings.TrimSpace(parts[1])), strings.TrimSpace(parts[2])
	switch {
	case !tokenName.MatchString(name):
		return token{}, errors.New("needs a name of up to 100 letters, digits, spaces and ._@+'-")
	case !slices.Contains(Roles, role):
		return token{}, errors.New("needs the role reader, checker or resolver")
	case len(secret) < LeastSecretLength || !tokenSecret.MatchString(secret):
		return token{}, fmt.Errorf("needs a secret of at least %d letters, digits and ._~+/=-: make one with openssl rand -hex 32", LeastSecretLength)
	}
	return token{Caller{name, ViaToken, role}, secret, sha256.Sum256([]byte(secret))}, nil
}

// SecretsIn returns what must not be shown of a list of tokens, even one that is badly written.
func SecretsIn(list string) (secrets []string) {
	for _, entry := range entries(list) {
		secrets = append(secrets, strings.TrimSpace(entry[strings.LastIndex(entry, ":")+1:]))
	}
	return secrets
}

// current never keeps what the file used to say: a mistake in it must not leave a removed token in force.
func (t *Tokens) current() []token {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.readAt) > time.Second {
		all, err := t.read()
		if err != nil && err.Error() != t.complaint {
			t.log.Error("some tokens are out of use", "error", err)
		}
		t.all, t.readAt, t.complaint = all, time.Now(), fmt.Sprint(err)
	}
	return t.all
}

// find compares digests, so that its time tells nothing of a secret, nor of its length.
func (t *Tokens) find(secret string) (found token, isKnown bool) {
	digest := sha256.Sum256([]byte(secret))
	for _, candidate := range t.current() {
		if subtle.ConstantTimeCompare(digest[:], candidate.digest[:]) == 1 {
			found, isKnown = candidate, true
		}
	}
	return found, isKnown
}
