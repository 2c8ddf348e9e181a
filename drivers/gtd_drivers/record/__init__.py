"""What is kept and told of a run: its log, its transcripts and its progress, with secrets masked."""
