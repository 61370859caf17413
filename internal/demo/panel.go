package demo

import (
	"fmt"

	"github.com/flymem/flymem"
)

// The words that the text and the sheet share.
const (
	recallHeading = "Recall: what is the whole of this?"
	searchHeading = "Search: what is like this?"
	noAnswer      = "no answer"
)

// panel is a picture with two lines of caption.
type panel struct {
	ink     []float32 // nil if there is nothing to draw
	caption string
	detail  string
	status  flymem.Status // empty unless the panel is an answer
}

func (s *Show) introduction() string {
	return fmt.Sprintf("flymem stored %d glyphs of the Go fonts, each a vector of %d × %d pixels.", s.Stored, side, side)
}

// recallPanels returns the cue of each trial, and the answer.
func (s *Show) recallPanels() (cues, answers []panel) {
	for _, trial := range s.Trials {
		cue := panel{ink: trial.Cue, caption: trial.Damage, detail: "never stored"}
		if trial.Source != "" {
			cue.detail = "from " + trial.Source
		}
		cues, answers = append(cues, cue), append(answers, answerPanel(trial.Answer))
	}
	return cues, answers
}

func answerPanel(answer flymem.Answer) panel {
	p := panel{ink: answer.Vector, caption: string(answer.Status), detail: answer.ID, status: answer.Status}
	if answer.Status == flymem.Unknown {
		p.detail = "nothing is like it"
	}
	if len(answer.Rivals) > 0 {
		p.detail += " or " + answer.Rivals[0].ID
	}
	return p
}

// searchPanels returns the query and then its hits.
func (s *Show) searchPanels() []panel {
	panels := []panel{{ink: s.Query.Vector, caption: "query", detail: s.Query.ID}}
	for _, hit := range s.Hits {
		panels = append(panels, panel{ink: s.vectors[hit.ID], caption: fmt.Sprintf("distance %.2f", hit.Distance), detail: hit.ID})
	}
	return panels
}
