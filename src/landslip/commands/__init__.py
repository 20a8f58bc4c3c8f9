"""One public function for each command. The CLI only parses their arguments and prints their results."""
