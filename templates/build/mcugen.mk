# Keeps a header up to date, for GNU Make with a POSIX shell.
#
#   include $(shell mcugen path make)
#   probe_DATA = readings.csv
#   probe_OPTIONS = --target celsius --fixed
#   $(call mcugen_header,probe,build)
#
# makes the rule for build/probe.h from these variables, which must be set before the call:
#
#   NAME_DATA     tables, for `mcugen build`, which trains, exports and verifies
#   NAME_CONFIG   with NAME_DATA, an mcugen.toml that holds options
#   NAME_LAYOUT   with NAME_DATA and --unit, the model file that shipped records were made with
#   NAME_MODEL    in place of NAME_DATA, a model file, for `mcugen export`
#   NAME_OPTIONS  more options, quoted as in a shell
#
# With --split among the options, build/probe.c has a rule too: compile it with the firmware.
# Write a space in a path as "\ ". MCUGEN is the program, and MCUGEN_CC the host's C compiler.

MCUGEN ?= mcugen

mcugen_space := $(subst ,, )
mcugen_quote = '$(subst ','\'',$1)'
mcugen_paths = $(subst <space>,$(mcugen_space),$(foreach path,$(subst \ ,<space>,$1),$(call mcugen_quote,$(path))))
mcugen_same = $(and $(findstring $1,$2),$(findstring $2,$1))

# In the rest, $1 is the name and $2 the folder. CC is replaced, as the firmware's is a cross compiler.
mcugen_build = CC=$(call mcugen_quote,$(MCUGEN_CC)) $(MCUGEN) build \
	$(if $($1_CONFIG),--config $(call mcugen_paths,$($1_CONFIG)),--float) $($1_OPTIONS) \
	--require-layout $(if $($1_LAYOUT),--layout-from $(call mcugen_paths,$($1_LAYOUT))) \
	--name $1 -o $(call mcugen_paths,$2) -- $(call mcugen_paths,$($1_DATA))
mcugen_export = $(MCUGEN) export $($1_OPTIONS) -o $(call mcugen_paths,$2/$1.h) -- $(call mcugen_paths,$($1_MODEL))
mcugen_command = $(if $($1_MODEL),$(mcugen_export),$(mcugen_build))

# The last command that succeeded. Without it or the .c of --split, or where it differs, the header is made again.
mcugen_stamp = $(call mcugen_paths,$2/$1.command)
mcugen_split = $(filter --split,$($1_OPTIONS))
mcugen_last = $(shell $(if $(mcugen_split),test -f $(call mcugen_paths,$2/$1.c) &&) cat $(mcugen_stamp) 2>/dev/null)
mcugen_changed = $(if $(call mcugen_same,$(mcugen_command),$(mcugen_last)),,mcugen-changed)

# The last header stays, so that mcugen can compare their interfaces. The stamp is emptied first, so a header
# that is older than it was not written: a build that is not told which kind to make gives its two other names.
mcugen_output = $(call mcugen_paths,$2/$1.h)

define mcugen_recipe
@mkdir -p -- $(call mcugen_paths,$2) && : > $(mcugen_stamp)
$(mcugen_command)
@test -f $(mcugen_output) && test ! $(mcugen_output) -ot $(mcugen_stamp) || \
{ echo "mcugen wrote no $1.h: give --fixed or --float, \
and a name of letters, digits and single underscores." >&2; exit 2; }
@printf '%s\n' $(call mcugen_quote,$(mcugen_command)) > $(mcugen_stamp)
endef

# Users' text is expanded only after eval has read the rule, so Make never takes it for syntax.
define mcugen_rule
mcugen_goal := $$(.DEFAULT_GOAL)
mcugen_folder_$1 := $$2
.PHONY: mcugen-changed
$$2/$1.h: $$($1_DATA) $$($1_CONFIG) $$($1_LAYOUT) $$($1_MODEL) $$(mcugen_changed)
	$$(call mcugen_recipe,$1,$$(mcugen_folder_$1))
ifneq ($$(mcugen_split),)
$$2/$1.c: $$2/$1.h ;
endif
.DEFAULT_GOAL := $$(mcugen_goal)
endef

mcugen_fault = $(if $($1_MODEL),$(if $($1_DATA)$($1_CONFIG)$($1_LAYOUT),yes),$(if $($1_DATA),,yes))
mcugen_define = $(if $(mcugen_fault),$(error mcugen_header needs either $1_DATA or $1_MODEL, and $1_CONFIG \
	and $1_LAYOUT go only with $1_DATA))$(eval $(mcugen_rule))
mcugen_header = $(call mcugen_define,$(strip $1),$(or $(strip $2),.))
