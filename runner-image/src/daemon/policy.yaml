# What this machine may be asked to do. Nothing in the cluster can widen it.
# A change counts at once for new attempts. While the file has an error, it grants nothing.
version: 1

# The most attempts at once.
capacity: 1

# Workflows and AgentRoles, by name. "*" is any.
workflows: ["*"]
roles: []

# Any of: command, model, claude-code, codex, antigravity, acp.
workers: [command]

# Programs with their arguments, for commands, agents and MCP servers. A last "*" is any further arguments.
commands:
  - [uname, "*"]
# - [cargo, test, "*"]

# The variables that a workflow may set for those programs.
env: []

# Folders by name. A workflow may read one, or work on a checkout of one that is a git repository.
folders:
#  app: ~/src/app

# The hosts of repositories, models' endpoints, MCP servers and effects, and all that workers may reach.
# Each host that a workflow names must be here by name, and may be sent your keys. A wildcard covers only a worker's
# wildcard egress, to public addresses.
hosts: []

# Where each Secret's NAME/KEY comes from here: a variable of the Runner's, or a file. The cluster sends none.
# One in `keys` can only be a model's key or git's login. One in `secrets` can be given to a program.
keys:
#  anthropic/api-key: {env: ANTHROPIC_API_KEY}
secrets:
#  registry/token: {file: ~/.config/registry-token}

# Agents may use your own logins.
login: false
# Effects may run: pushes, pull requests and HTTP requests.
effects: false
# Workers may run with all of your rights, and so read this machine's key. Without Landlock, any program needs this.
unconfined: false

# How long a kept output stays after it was last written or read.
retention: 30d
