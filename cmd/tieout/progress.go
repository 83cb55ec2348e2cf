package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// progressBar is one changing line on a terminal, and nothing anywhere else.
type progressBar struct {
	// out is nil where there is no terminal.
	out         io.Writer
	name, shown string
}

func newProgressBar(out io.Writer, path string) *progressBar {
	bar := &progressBar{name: printable(filepath.Base(path))}
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&fs.ModeCharDevice != 0 {
			bar.out = out
		}
	}
	return bar
}

func (b *progressBar) show(done, size int64) {
	const width = 30
	if b.out == nil || done >= size {
		return
	}
	line := fmt.Sprintf("[%-*s] %2d%% %.40s", width, strings.Repeat("#", int(done*width/size)), done*100/size, b.name)
	if line != b.shown {
		b.shown = line
		fmt.Fprint(b.out, "\r", line)
	}
}

func (b *progressBar) clear() {
	if b.shown != "" {
		b.shown = ""
		fmt.Fprint(b.out, "\r\x1b[K")
	}
}
