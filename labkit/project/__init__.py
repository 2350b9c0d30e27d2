"""The user's project: which files, which tool and compiler, building, and kept builds.

Every command that takes source starts from `labkit.project.project.Project`. Nothing outside this
package calls git, Cabal or Stack.
"""
