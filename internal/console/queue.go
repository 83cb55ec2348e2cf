package console

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/desk"
)

// queue is a filter, an order and a page of findings, as an address holds them.
type queue url.Values

func queueOf(query string) queue {
	given, _ := url.ParseQuery(query)
	q := queue{}
	for name, values := range given {
		for _, value := range values {
			if strings.TrimSpace(value) != "" {
				q[name] = append(q[name], value)
			}
		}
	}
	return q
}

func (q queue) Get(name string) string { return url.Values(q).Get(name) }
func (q queue) Encode() string         { return url.Values(q).Encode() }
func (q queue) Address() string        { return withQuery("/findings", url.Values(q)) }

// With returns the first page of the queue with one thing changed, or with none if the value is empty.
func (q queue) With(name, value string) queue {
	changed := queue{}
	maps.Copy(changed, q)
	delete(changed, "page")
	delete(changed, name)
	if value != "" {
		changed[name] = []string{value}
	}
	return changed
}

// at returns the page that has the finding at an offset.
func (q queue) at(offset int) queue {
	if offset < desk.PageSize {
		return q.With("page", "")
	}
	return q.With("page", strconv.Itoa(offset/desk.PageSize+1))
}

func (q queue) offset() int {
	page, _ := strconv.ParseInt(q.Get("page"), 10, 24) // nonsense is the first page
	return (max(int(page), 1) - 1) * desk.PageSize
}

func (q queue) query() desk.Query {
	return desk.Query{Filter: desk.Filter(q.With("sort", "")), Sort: desk.Sort(q.Get("sort")), Offset: q.offset()}
}

// Status is the one that the queue shows, given or not.
func (q queue) Status() string {
	if q.Get("id") != "" || q.Get("resolved_as") != "" {
		return cmp.Or(q.Get("status"), "all")
	}
	return cmp.Or(q.Get("status"), "open")
}

// spelledOut returns a filter that picks the same findings for every verb.
func (q queue) spelledOut() desk.Filter {
	filter := q.query().Filter
	if q.Get("status") == "" {
		filter["status"] = []string{q.Status()}
	}
	return filter
}

// Finding returns the address of a finding from which the next in the queue can be found.
func (q queue) Finding(id string) string {
	if q == nil {
		return findingAddress(id)
	}
	return withQuery(findingAddress(id), url.Values{"queue": {q.Encode()}})
}

func findingAddress(id string) string { return "/findings/" + url.PathEscape(id) }

// Export returns the address of all that the filter picks, as CSV.
func (q queue) Export() string { return withQuery("/findings.csv", url.Values(q.With("page", ""))) }

// pager leads through a list of any sort.
type pager struct {
	First, Last, Count int
	Previous, Next     string
}

func (q queue) pager(path string, shown, count int) pager {
	offset := q.offset()
	p := pager{First: offset + 1, Last: offset + shown, Count: count}
	if offset > 0 {
		p.Previous = withQuery(path, url.Values(q.at(offset-1)))
	}
	if p.Last < count {
		p.Next = withQuery(path, url.Values(q.at(offset+desk.PageSize)))
	}
	return p
}

type queuePage struct {
	desk.Page
	Queue queue
	Pager pager
}

func (v *visit) queue() error {
	q := queueOf(v.URL.RawQuery)
	if given := v.URL.Query(); !maps.EqualFunc(given, q, slices.Equal) { // a form sends its empty fields too
		return v.goTo(q.Address(), notice{})
	}
	found, err := v.desk.Findings(v.Context(), q.query())
	if err != nil && !v.refused(err) {
		return err
	}
	count, offset := int(found.Count), q.offset()
	if err == nil && offset >= count && offset > 0 { // the last page has been worked off
		return v.goTo(q.at(count-1).Address(), notice{})
	}
	return v.show("queue", queuePage{found, q, q.pager("/findings", len(found.Findings), count)})
}

func (p queuePage) Sort() string { return cmp.Or(p.Queue.Get("sort"), string(desk.Sorts[0])) }

// field is a criterion in the filter's form.
type field struct {
	desk.Criterion
	Label  string
	Values []string
}

var (
	usualFields = []string{"text", "severity", "kind", "action", "provider", "currency", "assignee"}
	fieldLabels = map[string]string{"text": "Contains", "id": "Finding id", "min_amount": "At least", "max_amount": "At most"}
)

func (p queuePage) Statuses() []string { return p.field("status").Choices }

func (p queuePage) field(name string) field {
	f := field{Criterion: desk.Criterion{Name: name}, Label: cmp.Or(fieldLabels[name], label(name)), Values: p.Queue[name]}
	if i := slices.IndexFunc(desk.Criteria, func(c desk.Criterion) bool { return c.Name == name }); i >= 0 {
		f.Criterion = desk.Criteria[i]
	}
	return f
}

func (p queuePage) UsualFields() (fields []field) {
	for _, name := range usualFields {
		fields = append(fields, p.field(name))
	}
	return fields
}

func (p queuePage) OtherFields() (fields []field) {
	for _, c := range desk.Criteria {
		if c.Name != "status" && !slices.Contains(usualFields, c.Name) {
			fields = append(fields, p.field(c.Name))
		}
	}
	return fields
}

// Applied returns what narrows the queue, even if it is no criterion, so that it can be taken off.
func (p queuePage) Applied() (fields []field) {
	for _, name := range slices.Sorted(maps.Keys(p.Queue.With("sort", "").With("status", ""))) {
		fields = append(fields, p.field(name))
	}
	return fields
}

// Chosen is one value however many there are, since a menu shows one.
func (f field) Chosen() string { return strings.Join(f.Values, ",") }

func (f field) Options() []string {
	if f.Chosen() == "" || slices.Contains(f.Choices, f.Chosen()) {
		return f.Choices
	}
	return append([]string{f.Chosen()}, f.Choices...)
}

// Spell returns a value in the words that the pages use for it.
func (f field) Spell(value string) string {
	if f.Choices == nil {
		return value
	}
	wordings := map[string]map[string]desk.Wording{"kind": desk.KindWords, "action": desk.ActionWords}[f.Name]
	choices := strings.Split(value, ",")
	for i, choice := range choices {
		choices[i] = cmp.Or(wordings[choice].Title, label(choice))
	}
	return strings.Join(choices, ", ")
}
