package bench

import (
	"bytes"
	"fmt"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
)

var plotTemplate = template.Must(template.New("").Parse(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 500" font-family="sans-serif" font-size="13" role="img">
<title>The memory that YARN holds through a bursty day</title>
<rect width="800" height="500" fill="white"/>
{{range .Panels -}}
<g transform="translate(60 {{.Top}})">
<text y="-8" font-weight="bold">{{.Title}}</text>
<rect width="720" height="110" fill="#f1f3f5"/>
<polygon fill="#2b6cb0" points="0,110 {{.Points}}720,110"/>
<text x="-6" y="10" text-anchor="end">{{$.MostGB}} GB</text><text x="-6" y="110" text-anchor="end">0</text>
</g>
{{end -}}
{{range .Hours}}<text x="{{.X}}" y="462" text-anchor="middle">{{.Text}}</text>{{end}}
{{range .Jobs}}<text x="{{.}}" y="448" text-anchor="middle" fill="#c05621" font-size="10">▲</text>{{end}}
<text x="420" y="488" text-anchor="middle">The blue area is the memory that YARN holds, with its overhead. Each ▲ is the submission of a job.</text>
</svg>
`))

// plot draws one panel for each way, on the same scale.
func plot(b *testing.B, ways []*way) []byte {
	const left, width, height, mostGB = 60, 720, 110, 10
	type panel struct {
		Top           int
		Title, Points string
	}
	type tick struct {
		X    int
		Text string
	}
	data := struct {
		MostGB int
		Panels []panel
		Hours  []tick
		Jobs   []float64
	}{MostGB: mostGB}
	for i, w := range ways {
		last := len(w.work) - 1
		p := panel{Top: 30 + 149*i, Title: fmt.Sprintf("%s: %.1f GB on average, and %.0f s a job", w.name, w.heldMB[last]/1024, w.jobSeconds[last])}
		for step, mb := range w.trace {
			if step == 0 || step == len(w.trace)-1 || mb != w.trace[step-1] || mb != w.trace[step+1] {
				p.Points += fmt.Sprintf("%d,%.0f ", step*width/(len(w.trace)-1), height*(1-mb/1024/mostGB))
			}
		}
		data.Panels = append(data.Panels, p)
	}
	for hour := 0; hour <= 24; hour += 4 {
		data.Hours = append(data.Hours, tick{left + hour*width/24, fmt.Sprintf("%02d:00", hour)})
	}
	for _, a := range arrivals {
		data.Jobs = append(data.Jobs, left+a.hour*width/24)
	}
	var svg bytes.Buffer
	require.NoError(b, plotTemplate.Execute(&svg, data))
	return svg.Bytes()
}
