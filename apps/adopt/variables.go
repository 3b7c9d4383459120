package adopt

import (
	"strings"

	"github.com/berth/berth/apps/manifest"
)

// reference is $NAME, ${NAME} or ${NAME:-operand} in a value of a Compose file.
type reference struct{ name, operator, operand string }

// interpolate rewrites the references in a value, and the text between them.
func interpolate(value string, text func(string) string, variable func(reference) string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(value, "$")
		if out.WriteString(text(before)); !found {
			return out.String()
		}
		if ref, rest, ok := cutReference(after); ok {
			out.WriteString(variable(ref))
			value = rest
		} else {
			out.WriteString(text("$"))
			value = strings.TrimPrefix(after, "$")
		}
	}
}

// cutReference reads what follows a dollar sign.
func cutReference(text string) (ref reference, rest string, ok bool) {
	inner, braced := strings.CutPrefix(text, "{")
	end := 0
	for end < len(inner) && manifest.IsVariable(inner[:end+1]) {
		end++
	}
	if ref.name, rest = inner[:end], inner[end:]; end == 0 || !braced {
		return ref, rest, end > 0
	}
	for _, operator := range []string{":-", ":?", ":+", "-", "?", "+"} {
		if operand, found := strings.CutPrefix(rest, operator); found {
			ref.operator, rest = operator, operand
			break
		}
	}
	depth := 0
	for i, c := range rest {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '}':
			ref.operand = rest[:i]
			return ref, rest[i+1:], ref.operator != "" || i == 0
		}
	}
	return ref, "", false
}

// resolver works out values with no secret in them.
type resolver struct {
	// dotenv is the project's .env. Only the number of a port is ever taken from it.
	dotenv map[string]string
	// open lists the variables that were met with no default, and overridden those
	// whose default was taken although .env sets them.
	open, overridden []string
}

func (d *draft) resolverFor(dotenv string) *resolver {
	return &resolver{dotenv: d.valuesIn([]string{dotenv})}
}

// resolve leaves an open variable as it is written.
func (r *resolver) resolve(value string) string {
	return interpolate(value, func(text string) string { return text }, func(ref reference) string {
		private, set := r.dotenv[ref.name]
		switch kind := strings.TrimPrefix(ref.operator, ":"); {
		case kind != "+" && strings.HasSuffix(ref.name, "PORT") && portNumber(private) != 0:
			return private
		case ref.name == "PWD":
			return "."
		case kind == "-":
			if set {
				r.overridden = append(r.overridden, ref.name)
			}
			return r.resolve(ref.operand)
		}
		r.open = append(r.open, ref.name)
		return "${" + ref.name + "}"
	})
}

// shellWord is a value as one word of a shell, which expands the same references.
func shellWord(value string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace
	return `"` + interpolate(value, escape, func(ref reference) string {
		if strings.HasSuffix(ref.operator, "?") {
			ref.operand = "" // The shell has words of its own.
		}
		if ref.operand != "" {
			ref.operand = shellWord(ref.operand) // A bare } would end the reference.
		}
		return "${" + ref.name + ref.operator + ref.operand + "}"
	}) + `"`
}

// definePut gives a shell "put NAME VALUE", which prints any value as an env file quotes it.
const definePut = `put() { printf '%s=%s\n' "$1" "$2" | sed 's/[\\"]/\\&/g; 1s/=/="/; $s/$/"/'; }; `

// setVariables gives an entry variables whose values may refer to dotenv, which
// is the project's .env, or to the environment of whoever runs berth up.
func (d *draft) setVariables(e *entry, assignments []string, dotenv string) {
	values := d.valuesIn([]string{dotenv})
	var puts []string
	for _, assignment := range assignments {
		name, value, assigns := strings.Cut(assignment, "=")
		if _, set := values[name]; !assigns && !set {
			d.note("%s: %s has no value in its source, and is left out; put it in an env file", e.name, name)
			continue
		} else if !assigns {
			value = "${" + name + "}"
		}
		r := resolver{dotenv: values}
		if text := r.resolve(value); len(r.open)+len(r.overridden) == 0 {
			e.setenv(name, text)
			continue
		}
		for _, variable := range r.open {
			if _, set := values[variable]; !set {
				d.note("%s: %s needs %s, which %s does not set; export it before berth up", e.name, name, variable, dotenv)
			}
		}
		delete(e.Environment, name)
		e.derived, puts = append(e.derived, name), append(puts, "put "+quoted(name)+" "+shellWord(value))
	}
	if len(puts) > 0 {
		task, file := d.derive(e.name+"-env", "works out "+listed(e.derived)+" for "+e.name, definePut+"{ "+strings.Join(puts, "; ")+"; }")
		task.EnvironmentFiles = d.present(dotenv)
		e.takes(task, file)
	}
}
