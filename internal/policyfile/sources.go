package policyfile

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/files"
	"github.com/tieout/tieout/feeds/pull"
	"github.com/tieout/tieout/feeds/table"
)

var (
	sourceKeys     = []string{"s3", "sftp", "match", "every", "timeout"}
	fileOptionKeys = []string{"mapping", "provider", "account", "currency", "zone", "dates", "decimal", "sheet"}

	sourceName = regexp.MustCompile(`^[\w.-]{1,64}$`)
)

func (f *File) readSources(n node, use Use) {
	sources, names := n.entries()
	for _, name := range names {
		if !sourceName.MatchString(name) {
			sources[name].fail("must be named with up to 64 letters, digits, dots, dashes and underscores")
		}
		f.Sources = append(f.Sources, f.readSource(name, sources[name], use))
	}
}

func (f *File) readSource(name string, n node, use Use) pull.Source {
	keys := n.fields(slices.Concat(sourceKeys, fileOptionKeys)...)
	source := pull.Source{Name: name, Options: f.readFileOptions(keys), Every: time.Minute, Timeout: time.Minute}
	read(keys["match"], &source.Match, glob)
	read(keys["every"], &source.Every, positiveDuration)
	read(keys["timeout"], &source.Timeout, positiveDuration)

	s3, sftp := keys["s3"].fields(s3Keys...), keys["sftp"].fields(sftpKeys...)
	switch {
	case keys["s3"].absent() == keys["sftp"].absent():
		n.fail("needs either s3 or sftp")
	case use == ForFiles:
	case keys["sftp"].absent():
		source.S3 = readS3(keys["s3"], s3)
	default:
		source.SFTP = readSFTP(keys["sftp"], sftp)
	}
	return source
}

func (f *File) readFileOptions(keys map[string]node) files.Options {
	options := files.Options{Mapping: f.mappings.at(keys["mapping"], "")}
	read(keys["provider"], &options.Provider, name)
	read(keys["account"], &options.Account, name)
	read(keys["currency"], &options.Currency, currencyCode)
	read(keys["zone"], &options.Zone, zone)
	read(keys["dates"], &options.Dates, table.ParseDateOrder)
	read(keys["decimal"], &options.Decimal, table.ParseDecimalMark)
	read(keys["sheet"], &options.Sheet, verbatim)
	return options
}

func currencyCode(text string) (string, error) {
	parsed, err := currency(text)
	return parsed.String(), err
}

func glob(text string) (string, error) {
	// These mean more to a shell, and here would quietly match less.
	if _, err := path.Match(text, ""); err != nil || strings.Contains(text, "**") || strings.Contains(text, "{") || strings.HasPrefix(text, "/") {
		return "", mustBe("a pattern with *, ? and [a-z], such as *.csv or 2027/*/report_*")
	}
	return text, nil
}
