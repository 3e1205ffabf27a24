package affinity

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

type place struct{ node, rack map[string]int }

func (p place) Count(tag string, onRack bool) int {
	if onRack {
		return p.rack[tag]
	}
	return p.node[tag]
}

func (place) Attribute(name string) string {
	return map[string]string{"rm.yarn.io/java": "17", "nm.yarn.io/os": "debian"}[name]
}

var somewhere = place{node: map[string]int{"zk": 1, "web": 3}, rack: map[string]int{"zk": 2, "web": 3, "db": 1}}

func TestRulesJudgeAsYARNDoes(t *testing.T) {
	for text, want := range map[string]bool{
		"":                                   true,
		"notin,node,zk":                      false,
		"notin,node,db":                      true,
		"notin,rack,db":                      false,
		"notin,node,db,zk":                   false,
		"in,node,zk":                         true,
		"in,node,zk,db":                      false,
		"in,rack,zk,db":                      true,
		"cardinality,node,web,0,3":           true,
		"cardinality,node,web,0,2":           false,
		"cardinality,node,web,zk,2,5":        false,
		"in,node,zk:notin,node,web":          false,
		"and(in,node,zk:notin,node,db)":      true,
		"or(in,node,db:notin,node,web)":      false,
		"or(in,node,db:and(in,rack,db))":     true,
		"node,EQ,java=[17]":                  true,
		"node,EQ,java=[11:17]":               false,
		"node,NE,java=[17]":                  false,
		"node,NE,python=[2]":                 true,
		"node,EQ,nm.yarn.io/os=[debian]":     true,
		"in,node,yarn_node_partition/=[ssd]": true,
		"DelayedOr@4f2a":                     true,
	} {
		rule := Parse(text)
		assert.Equal(t, want, rule.Allows(somewhere), text)
	}
}

func TestOnlyTheOutermostConstraintNamesThePartition(t *testing.T) {
	rule := Parse("notin,node,zk:notin,node,yarn_node_partition/=[ssd]")
	assert.Equal(t, new("ssd"), rule.Label)
	assert.Equal(t, []string{"zk"}, rule.Tags)
	assert.Nil(t, Parse("and(in,node,yarn_node_partition/=[ssd])").Label)
}

// A job chooses its tags, so any text may come.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"and(", "or()", "):(", "cardinality,node,1,2", "in,node,=[", "or(in,rack,a:and(node,NE,b=[c:d]))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule := Parse(text)
		rule.Allows(somewhere)
		assert.Equal(t, text, rule.Text)
	})
}
