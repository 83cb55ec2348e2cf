package statement

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// model is a statement before it is written in any format.
type model struct {
	currency         reconcile.Currency
	opening, closing int64
	day              time.Time
	movements        []movement
}

type movement struct {
	units           int64
	valued          time.Time
	reversal        bool
	reference, text string
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomWord(r *rand.Rand, length int) string {
	word := make([]rune, length)
	for i := range word {
		word[i] = pick(r, []rune("abcXYZ0123456789_ü")...)
	}
	return string(word)
}

func randomModel(r *rand.Rand) model {
	randomUnits := func() int64 { return pick[int64](r, 1, -1) * r.Int64N(pick[int64](r, 10, 1e4, 1e14)) }
	m := model{opening: randomUnits(), day: time.Date(2020+r.IntN(10), pick[time.Month](r, 1, 3, 7), r.IntN(5)-1, 0, 0, 0, 0, time.UTC)}
	m.currency, _ = reconcile.ParseCurrency(pick(r, "EUR", "JPY", "KWD"))
	m.closing = m.opening
	for range r.IntN(5) {
		words := make([]string, 1+r.IntN(9))
		for i := range words {
			words[i] = randomWord(r, 1+r.IntN(20))
		}
		units := randomUnits()
		m.closing += units
		m.movements = append(m.movements, movement{
			units, m.day.AddDate(0, 0, r.IntN(81)-40), r.IntN(4) == 0, fmt.Sprint("po_", r.Uint32()), strings.Join(words, " "),
		})
	}
	return m
}

func (m model) decimal(units int64) string {
	return reconcile.Money{Amount: reconcile.Minor(units), Currency: m.currency}.Decimal()
}

// digits spells an amount without its sign, with any padding.
func (m model) digits(r *rand.Rand, units int64) string {
	whole, fraction, _ := strings.Cut(m.decimal(max(units, -units)), ".")
	return pick(r, "", "000") + whole + "." + pick(r, fraction, strings.TrimRight(fraction, "0"), fraction+"00")
}

func chunks(text string, width int) []string {
	var parts []string
	for part := range slices.Chunk([]rune(text), width) {
		parts = append(parts, string(part))
	}
	return parts
}

func bySign(units int64, credit, debit string) string {
	if units < 0 {
		return debit
	}
	return credit
}

var elementStart = regexp.MustCompile(`<(/?)`)

func (m model) camt(r *rand.Rand) string {
	amount := func(units int64) string {
		return fmt.Sprintf(`<Amt Ccy="%v">%s</Amt><CdtDbtInd>%s</CdtDbtInd>`, m.currency, m.digits(r, units), bySign(units, "CRDT", "DBIT"))
	}
	date := func(t time.Time) string {
		day := t.Format(time.DateOnly)
		return pick(r, "<Dt>"+day+"</Dt>", "<DtTm>"+day+"T00:00:00+13:00</DtTm>", "<DtTm>"+day+"T23:59:59.9-11:00</DtTm>")
	}
	bal := func(code string, units int64) string {
		return "<Bal><Tp><CdOrPrtry><Cd>" + code + "</Cd></CdOrPrtry></Tp>" + amount(units) + "<Dt>" + date(m.day) + "</Dt></Bal>"
	}
	var b strings.Builder
	b.WriteString("<Document><BkToCstmrStmt><Stmt><Id>S</Id><LglSeqNb>12</LglSeqNb><Acct><Id>")
	b.WriteString(pick(r, "<IBAN>A</IBAN>", "<Othr><Id>A</Id></Othr>") + "</Id></Acct>")
	b.WriteString(bal(pick(r, "OPBD", "PRCD"), m.opening) + bal("CLBD", m.closing) + bal("CLAV", 5))
	for _, e := range m.movements {
		fmt.Fprintf(&b, "<Ntry>%s<RvslInd>%v</RvslInd><Sts>%s</Sts><BookgDt>%s</BookgDt><ValDt>%s</ValDt>%s</Ntry>",
			amount(e.units), e.reversal, pick(r, "BOOK", "<Cd>BOOK</Cd>"), date(m.day), date(e.valued),
			camtDetails("<Refs><EndToEndId>"+e.reference+"</EndToEndId></Refs>"+amount(e.units)+
				"<RmtInf><Ustrd>"+strings.Join(chunks(e.text, 140), "</Ustrd><Ustrd>")+"</Ustrd></RmtInf>"))
		b.WriteString(pick(r, "", "<Ntry>"+amount(7)+"<Sts>PDNG</Sts></Ntry>"))
	}
	b.WriteString("</Stmt></BkToCstmrStmt></Document>")
	file := elementStart.ReplaceAllString(b.String(), pick(r, "<${1}", "<${1}ns2:"))
	file = strings.ReplaceAll(file, "><", pick(r, "><", ">\r\n\t<"))
	return pick(r, file, "<Envelope><AppHdr><Id>H</Id></AppHdr><Body>"+file+"</Body></Envelope>")
}

func (m model) mt940(r *rand.Rand) string {
	amount := func(units int64) string { return strings.Replace(m.digits(r, units), ".", ",", 1) }
	bal := func(units int64) string {
		return bySign(units, "C", "D") + m.day.Format("060102") + m.currency.String() + amount(units)
	}
	lines := []string{":20:S", ":25:A", pick(r, ":28C:00012/001", ":28:12"), ":60F:" + bal(m.opening)}
	for _, e := range m.movements {
		mark := bySign(e.units, "C", "D")
		if e.reversal {
			mark = bySign(e.units, "RD", "RC")
		}
		dates := pick(r, m.day.Format("060102"), e.valued.Format("060102")+m.day.Format("0102"))
		lines = append(lines, ":61:"+dates+mark+pick(r, "", m.currency.String()[2:])+amount(e.units)+"NTRF"+e.reference)
		subfields := ":86:166"
		for i, part := range chunks(e.text, 27) {
			subfields += fmt.Sprint("?2", i, part)
		}
		lines = append(lines, chunks(pick(r, subfields, ":86:"+e.text), 65)...)
	}
	lines = append(lines, ":62F:"+bal(m.closing))
	envelope := pick(r, [2]string{"", ""}, [2]string{"BANKNL2A\n940\n", "\n-"}, [2]string{"\x01{1:F01BANK}{2:O940BANK}{4:\n", "\n-}{5:}\x03"})
	return strings.ReplaceAll(envelope[0]+strings.Join(lines, "\n")+envelope[1], "\n", pick(r, "\n", "\r\n", "\r", "\n\n"))
}

func eachWrittenModel(t *testing.T, check func(r *rand.Rand, m model, read readFunc, file string) error) {
	t.Helper()
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		m := randomModel(r)
		camt, mt940 := m.camt(r), m.mt940(r)
		if !IsCamt([]byte(camt)) || !IsMT940([]byte(mt940)) {
			t.Fatalf("seed %d: not recognised", seed)
		}
		if err := check(r, m, ReadCamt, camt); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, camt)
		}
		if err := check(r, m, ReadMT940, mt940); err != nil {
			t.Fatalf("seed %d: %v\n%q", seed, err, mt940)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	eachWrittenModel(t, func(_ *rand.Rand, m model, read readFunc, file string) error {
		got := collect(read, iotest.OneByteReader(strings.NewReader(file)))
		if got.complaints() != "" || len(got.statements) != 1 || len(got.entries) != len(m.movements) {
			return fmt.Errorf("got %+v", got)
		}
		day, currency := m.day.Format(time.DateOnly), m.currency.String()
		if s := got.statements[0]; s != (Statement{s.Line, "A", "S", currency, 12, day, day, len(m.movements), ""}) {
			return fmt.Errorf("got %+v", s)
		}
		for i, e := range got.entries {
			want := m.movements[i]
			if e != (Entry{e.Line, "A", day, m.decimal(want.units), currency, want.reference, "", "", e.Text}) || !strings.Contains(e.Text, want.text) {
				return fmt.Errorf("got %+v, want %+v", e, want)
			}
		}
		return nil
	})
}

func TestACutFileIsReportedAndChangesNoEntry(t *testing.T) {
	eachWrittenModel(t, func(r *rand.Rand, _ model, read readFunc, file string) error {
		// Past this, nothing may be lost but zeros and the envelope.
		end := max(strings.LastIndex(file, ">"), strings.LastIndex(file, ":62F:")+len(":62F:C060102EUR"))
		whole := readText(read, file)
		for range 5 {
			cut := r.IntN(end)
			got := readText(read, file[:cut])
			if got.complaints() == "" || !slices.Equal(got.entries, whole.entries[:len(got.entries)]) {
				return fmt.Errorf("cut at %d: got %+v", cut, got)
			}
		}
		return nil
	})
}
