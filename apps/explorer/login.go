package explorer

import "cmp"

// The variables that an error's hint names.
const (
	postgresVariables = "POSTGRES_USER and POSTGRES_PASSWORD"
	mysqlVariables    = "MYSQL_ROOT_PASSWORD, or MYSQL_USER and MYSQL_PASSWORD,"
)

type login struct{ user, password, database string }

// postgresLogin prefers the superuser, whose password some images take apart
// from that of an ordinary user.
func (v variables) postgresLogin() login {
	owner := login{
		user:     cmp.Or(v.first("POSTGRES_USER", "POSTGRESQL_USERNAME", "POSTGRESQL_USER"), "postgres"),
		password: v.first("POSTGRES_PASSWORD", "POSTGRESQL_PASSWORD"),
		database: v.first("POSTGRES_DB", "POSTGRESQL_DATABASE"),
	}
	if password := v.first("POSTGRESQL_POSTGRES_PASSWORD", "POSTGRESQL_ADMIN_PASSWORD"); password != "" {
		owner.user, owner.password = "postgres", password
	}
	return owner
}

// mysqlLogin prefers root, since an image's ordinary user cannot make another.
func (v variables) mysqlLogin() login {
	owner := login{
		user:     cmp.Or(v.first("MARIADB_ROOT_USER", "MYSQL_ROOT_USER"), "root"),
		password: v.first("MARIADB_ROOT_PASSWORD", "MYSQL_ROOT_PASSWORD"),
		database: v.first("MARIADB_DATABASE", "MYSQL_DATABASE"),
	}
	rootIsOpen := v.first("MARIADB_ALLOW_EMPTY_ROOT_PASSWORD", "MYSQL_ALLOW_EMPTY_PASSWORD", "ALLOW_EMPTY_PASSWORD") != ""
	if user := v.first("MARIADB_USER", "MYSQL_USER"); user != "" && owner.password == "" && !rootIsOpen {
		owner.user, owner.password = user, v.first("MARIADB_PASSWORD", "MYSQL_PASSWORD")
	}
	return owner
}
