package policyfile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/poll"
)

func (a account) readFeed(n node) {
	if n.absent() {
		return
	}
	keys := n.fields("url", "request", "login", "mapping", "cursor", "more", "error", "start", "every", "timeout", "rate")
	if a.use == ForFiles {
		return
	}
	if keys["request"].absent() {
		n.fail("needs request")
		return
	}
	// Ten seconds to connect and thirty to read.
	feed := poll.Feed{Account: a.id, Mapping: a.requiredMapping(n, keys), Every: 30 * time.Second, Timeout: 40 * time.Second, Rate: 10}
	var url string
	if readSecret(keys["url"], &url, providerURL); url == "" {
		n.fail("needs url")
	}
	feed.API, feed.Request = readAPI(url, keys, "cursor")
	if !strings.Contains(fmt.Sprint(feed.Request), "{cursor}") {
		keys["request"].fail("must have {cursor} in it")
	}
	if feed.Mapping != nil && slices.ContainsFunc(feed.Mapping.Events, func(e mapping.Event) bool { return e.Each == nil }) {
		keys["mapping"].fail("needs each, for the list of rows in a page")
	}
	if slices.ContainsFunc(a.file.Feeds, func(other poll.Feed) bool { return other.Account == a.id }) {
		n.fail("account %q already has a feed", a.id.Account)
	}
	feed.Cursor = required(n, keys, "cursor", mapping.Compile)
	read(keys["more"], &feed.More, mapping.Compile)
	read(keys["error"], &feed.Error, mapping.Compile)
	read(keys["start"], &feed.Start, verbatim)
	read(keys["every"], &feed.Every, positiveDuration)
	read(keys["timeout"], &feed.Timeout, positiveDuration)
	read(keys["rate"], &feed.Rate, callsPerSecond)
	a.file.Feeds = append(a.file.Feeds, feed)
}
